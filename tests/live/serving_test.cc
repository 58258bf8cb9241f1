// The HTTP side, as Prometheus, the kubelet's probes and careless clients meet it.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <csignal>
#include <list>

#include "live/fixture.h"

namespace cpulens::test {
namespace {

using Serving = LiveJvmTest;
using HttpClients = LiveTest;

TEST_F(Serving, PrometheusScrapesItAndAnswersAQuery) {
  NEEDS("/usr/bin/prometheus", "prometheus");
  LiveContainer app(node(), "search");
  app.SetQuota(1);
  const Belief belief = StartJvm(app, {"-XX:ActiveProcessorCount=6"});
  const Agent agent(node());
  const TempDir files;
  WriteFile(files / "prometheus.yml",
            absl::StrCat("scrape_configs:\n- {job_name: cpulens, scrape_interval: 1s, static_configs: [targets: [",
                         "'127.0.0.1:", agent.port(), "']]}\n"));
  Child prometheus({"/usr/bin/prometheus", "--config.file", files / "prometheus.yml", "--storage.tsdb.path",
                    files / "data", "--web.listen-address", "127.0.0.1:0"});
  const int port = AwaitPort(prometheus, "\"Listening on\" address=127.0.0.1:");

  json result;
  ASSERT_TRUE(Eventually([&] {
    const Reply reply = Request(port, "GET", "/api/v1/query?query=cpulens_runtime_cpus");
    if (reply.status == 200) result = json::parse(reply.body)["data"]["result"];
    return !result.empty();
  })) << prometheus.err();
  EXPECT_EQ(result[0]["metric"]["pod"], "search");
  EXPECT_EQ(result[0]["metric"]["version"], belief.version);
  EXPECT_EQ(result[0]["value"][1], absl::StrCat(belief.cpus));
}

TEST_F(Serving, PromtoolFindsNothingWrong) {
  NEEDS("/usr/bin/promtool", "prometheus");
  LiveContainer app(node(), "search");
  app.SetQuota(1);
  StartJvm(app, {"-XX:ActiveProcessorCount=6"});
  const Agent agent(node());
  ASSERT_TRUE(agent.Shows("cpulens_container_finding", {{"kind", "exceeds_limit"}, {"severity", "warning"}}, 1));
  const Metrics metrics = agent.Scrape();
  EXPECT_EQ(metrics.Find("", {{"node", "live"}}).size(), metrics.Find("").size());
  const TempDir files;
  WriteFile(files / "scrape", metrics.text());
  const Finished check = test::Run({"sh", "-c", "/usr/bin/promtool check metrics <\"$0\"", files / "scrape"});
  EXPECT_EQ(check.status, 0);
  EXPECT_EQ(check.out + check.err, "");
}

TEST_F(HttpClients, GetGzipOnlyWhenTheyAsk) {
  const Agent agent(node());
  const Reply plain = agent.Get("/metrics");
  EXPECT_THAT(plain.head, HasSubstr("Content-Type: text/plain; version=0.0.4"));
  EXPECT_THAT(plain.head, Not(HasSubstr("Content-Encoding")));
  EXPECT_EQ(Request(agent.port(), "GET", "/metrics", "Accept-Encoding: gzip;q=0\r\n").body, plain.body);
  const Reply packed = Request(agent.port(), "GET", "/metrics", "accept-encoding: zstd, gzip\r\n");
  EXPECT_THAT(packed.head, HasSubstr("Content-Encoding: gzip\r\n"));
  EXPECT_THAT(packed.head, HasSubstr(absl::StrCat("Content-Length: ", packed.body.size(), "\r\n")));
  const TempDir files;
  WriteFile(files / "scrape.gz", packed.body);
  EXPECT_EQ(test::Run({"gzip", "-dc", files / "scrape.gz"}).out, plain.body);
}

TEST_F(HttpClients, FindTheRoutesAndNothingElse) {
  const Agent agent(node());
  for (const char* path : {"/", "/healthz", "/readyz", "/metrics", "/metrics?name=x"})
    EXPECT_EQ(agent.Get(path).status, 200) << path;
  for (const char* path : {"/metric", "/metrics/x", "/index.html", "/state.json"})
    EXPECT_EQ(agent.Get(path).status, 404) << path;
  const Reply head = Request(agent.port(), "HEAD", "/metrics");
  EXPECT_EQ(head.status, 200);
  EXPECT_EQ(head.body, "");
  for (const char* method : {"POST", "PUT", "DELETE", "OPTIONS", "PATCH", "PROPFIND"}) {
    const Reply reply = Request(agent.port(), method, "/metrics");
    EXPECT_EQ(reply.status, 405) << method;
    EXPECT_THAT(reply.head, HasSubstr("Allow: GET, HEAD\r\n")) << method;
  }
}

TEST_F(HttpClients, ThatSendNonsenseAreRefused) {
  const Agent agent(node());
  const std::string huge(1 << 20, 'a');
  for (const std::string& request : std::vector<std::string>{
           "GET /" + huge + " HTTP/1.1\r\n\r\n", "GET /metrics HTTP/1.1\r\nCookie: " + huge + "\r\n\r\n",
           "POST /metrics HTTP/1.1\r\nContent-Length: 99999999999999999999\r\n\r\n" + huge,
           "POST /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nffffffffffffffff\r\n",
           "BREW /metrics HTTP/1.1\r\n\r\n", "GET /metrics HTTP/9.9\r\n\r\n", "GET /%ff%n HTTP/1.1\r\n\r\n",
           "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", std::string("\x16\x03\x01\0\xff\r\n\r\n", 9)}) {
    const Connection connection(agent.port());
    connection.Send(request);
    // A server that closes with input unread resets the connection, which can cost the reply.
    EXPECT_THAT(connection.Receive().status, testing::AnyOf(0, testing::Ge(400))) << request.substr(0, 60);
    EXPECT_EQ(agent.Get("/healthz").status, 200);
  }
  EXPECT_EQ(agent.Scrape().Value("cpulens_build_info"), 1);
}

// The answer must come while they all hang on, and not only once the server has dropped some.
bool AnswersBehind(int clients, int crowded_port, int port, const char* path) {
  return Eventually([&] {
    std::list<Connection> crowd;
    for (int i = 0; i < clients; ++i) crowd.emplace_back(crowded_port).Send(i % 2 == 0 ? "" : "GET /metrics HT");
    return Request(port, "GET", path).status == 200 && std::ranges::all_of(crowd, &Connection::IsWaiting);
  });
}

TEST_F(HttpClients, ThatIdleOrDawdleDoNotHoldUpAProbe) {
  const Agent agent(node(), {{"--web.health-address", "127.0.0.1:0"}});
  EXPECT_TRUE(AnswersBehind(12, agent.port(), agent.port(), "/metrics"));
  EXPECT_TRUE(AnswersBehind(100, agent.port(), agent.health_port(), "/healthz"));
}

TEST_F(HttpClients, FindOnlyTheProbesAtTheHealthAddress) {
  const Agent agent(node(), {{"--web.health-address", "127.0.0.1:0"}});
  for (const char* path : {"/healthz", "/readyz"}) {
    EXPECT_EQ(Request(agent.health_port(), "GET", path).status, 200) << path;
    EXPECT_EQ(agent.Get(path).status, 200) << path;
  }
  for (const char* path : {"/", "/metrics"}) EXPECT_EQ(Request(agent.health_port(), "GET", path).status, 404) << path;
}

TEST_F(HttpClients, ThatNeverFinishAreDropped) {
  const Agent agent(node());
  const Connection dawdler(agent.port());
  dawdler.Send("GET /metrics HTTP/1.1\r\nX: ");
  EXPECT_TRUE(Eventually([&] { return !dawdler.Send("a"); }));
}

TEST_F(Serving, SignalsStopItCleanlyWithItsReaders) {
  LiveContainer app(node(), "search");
  StartJvm(app);
  for (const int signal : {SIGTERM, SIGINT}) {
    Agent agent(node());
    const std::vector<pid_t> readers = agent.Readers();
    ASSERT_EQ(readers.size(), 2);
    EXPECT_EQ(agent.Stop(signal), 0);
    EXPECT_EQ(Occurrences(agent.log(), "\n"), 1) << agent.log();
    for (const pid_t reader : readers) EXPECT_TRUE(Eventually([&] { return HasEnded(reader); }));
  }
}

TEST_F(HttpClients, ABusyPortIsAnErrorThatNamesIt) {
  const Agent agent(node());
  const std::string address = absl::StrCat("127.0.0.1:", agent.port());
  for (const Flags& flags : {Flags{{"--web.listen-address", address}},
                             Flags{{"--web.listen-address", "127.0.0.1:0"}, {"--web.health-address", address}}}) {
    const Finished second = Call(flags);
    EXPECT_EQ(second.status, 2);
    EXPECT_THAT(second.err, HasSubstr("cannot listen on " + address));
  }
}

}  // namespace
}  // namespace cpulens::test
