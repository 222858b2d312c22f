// A page's own timers slow to one a minute in a hidden tab, and a request waits for only two.
setInterval(() => postMessage(null), 1000);
