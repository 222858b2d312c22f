# The browser that the console is tested in.
debian chromium fonts-dejavu-core
