// The link to the server. It reconnects by itself, and gives nothing to a server that lacks the token.

import { sleep } from "./dom.js";
import { tell } from "./events.js";

const REPLACED = 4001;

// `state` is connecting, open, gone, locked (no valid token) or elsewhere (another tab took over).
export const link = { state: "connecting" };
let socket;

export function adoptToken() {
  const token = location.hash.match(/^#token=([\w-]+)$/)?.[1];
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}

export async function connect() {
  while (true) {
    const state = await checkServer();
    const replaced = state === "open" && (await listen()) === REPLACED;
    setState(replaced ? "elsewhere" : state === "locked" ? state : "gone");
    if (replaced) return;
    await sleep(1);
  }
}

export function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(message);
}

export async function request(path, { query = {}, body } = {}) {
  const gone = new Error("lipfold is not connected, so nothing was changed.");
  if (link.state !== "open") throw gone;
  const isJson = body && !(body instanceof Blob);
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token()}`, ...(isJson && { "content-type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => Promise.reject(new Error("the connection was lost. Check whether your last change is there.")));
  const isData = response.headers.get("content-type") === "application/json";
  const content = await (isData ? response.json() : response.blob());
  if (!response.ok) throw new Error(content.error ?? "the window that lipfold runs in may say why.");
  return content;
}

const token = () => localStorage.getItem("token") ?? "";

function setState(state) {
  if (link.state === state) return;
  link.state = state;
  tell("link");
}

// While lipfold is stopped, anyone on this computer could be listening on its port.
async function checkServer() {
  const challenge = crypto.randomUUID();
  const proof = await fetch(`/proof?challenge=${challenge}`).then((response) => response.text(), () => null);
  if (proof === null) return "gone";
  if (!token()) return "locked";
  const bytes = (text) => new TextEncoder().encode(text);
  const key = await crypto.subtle.importKey("raw", bytes(token()), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const signature = await crypto.subtle.sign("HMAC", key, bytes(`${location.port} ${challenge}`));
  const expected = [...new Uint8Array(signature)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return proof === expected ? "open" : "locked";
}

function listen() {
  socket = new WebSocket(`ws://${location.host}/api/camera`, ["lipfold", token()]);
  socket.onopen = () => setState("open");
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    tell(message.type, message);
  };
  return new Promise((resolve) => (socket.onclose = ({ code }) => resolve(code)));
}
