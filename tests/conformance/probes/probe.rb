require "etc"

puts "OBS #{RUBY_VERSION} Etc.nprocessors #{Etc.nprocessors}"
