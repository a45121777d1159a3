"""Protocols, metrics and reports."""

from lipfold.core.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "Settings": "settings",
        "TakeCache": "cache",
        "evaluate": "running",
        "on_cluster": "cluster",
        "summarise": "metrics",
        "write_report": "report",
    },
)
