# The browser that the console is tested in.
debian chromium-headless-shell fonts-dejavu-core
