# The runners of Ruby and PHP, and the parsers that judge C, C++, Ruby, PHP and Kotlin in benchmarks/accuracy.
debian ruby ruby-rspec ruby-minitest php-cli php-ast phpunit clang python3-clang
