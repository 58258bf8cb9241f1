require "etc"

# Puma and Sidekiq retitle themselves, which overwrites the command line and the environment.
$0 = "puma: cluster worker"
puts "ruby #{RUBY_VERSION} #{Etc.nprocessors}"
$stdout.flush
sleep
