-module(count).
-export([main/0]).

main() ->
    File = filename:join([code:root_dir(), "releases", erlang:system_info(otp_release), "OTP_VERSION"]),
    {ok, Version} = file:read_file(File),
    io:format("erlang ~s ~b~n", [string:trim(Version), erlang:system_info(schedulers_online)]).
