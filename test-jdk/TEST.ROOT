# The jtreg tests of the patched JDK. build-scripts/test runs them.
requiredVersion=8.2.1+1
