# The runners of Ruby and PHP, and the parsers that judge C, C++, Ruby, PHP and Kotlin in benchmarks/accuracy.
debian ruby bundler ruby-rspec ruby-minitest php-cli php-ast php-parser phpunit clang python3-clang
