"""A package, so that its tests share one browser, which must close before other tests run an event loop."""
