// A worker that ticks 25 times a second, even while its page is hidden.

setInterval(() => postMessage(null), 40);
