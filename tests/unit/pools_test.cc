// Which pools there are, and which of them are evidence.
#include "process/pools.h"

#include "diagnosis/diagnose.h"
#include "formats/fix_text.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

using testing::Pair;

TEST(ThreadNames, AreCleanedFoldedAndJoinedWhereTheKernelCutThem) {
  std::vector<NamedThread> threads;
  for (const char* name :
       {"pub-#7", "pub-#112", "9_dirty_cpu_sch", "10_dirty_cpu_sc", "", "", "\x1b[2J\xff", "io", "io-wait"})
    threads.push_back({1, name});
  std::map<std::string, size_t> sizes;
  for (const ThreadGroup& group : GroupThreads(threads)) sizes[group.name] = group.ids.size();
  EXPECT_THAT(sizes, ElementsAre(Pair("", 2), Pair("?[NJ?", 1), Pair("N_dirty_cpu_sch", 2), Pair("io", 1),
                                 Pair("io-wait", 1), Pair("pub-#N", 2)));
  EXPECT_EQ(FoldProcessName("app --key=abc"), "app");
}

TEST(Hints, AreTheCountsThatOptionsAndVariablesStateAndTheManager) {
  EXPECT_THAT(FindStatedCounts({.args = {"app.py", "7", "-w", "4", "--threads=16", "-p2", "--bind", ":80"},
                                .env = {"PORT=8080", "WEB_CONCURRENCY=9"}}),
              ElementsAre(4, 16, 2, 9));
  const auto manager = [](const std::vector<std::string>& command) {
    const PoolMaker* maker = MakerOfWorkers(command);
    return std::string(maker != nullptr ? maker->id : "");
  };
  EXPECT_EQ(manager({"python3", "-m", "gunicorn"}), "gunicorn");
  EXPECT_EQ(manager({"node", "/lib/pm2/bin/pm2-runtime"}), "pm2");
  EXPECT_EQ(manager({"PM2 v7.0.4: God Daemon (/root/.pm2)"}), "pm2");
  EXPECT_EQ(manager({"node", "/srv/pm2/app.js"}), "");
}

Pool Named(const char* name, int size) {
  const PoolMaker* maker = MakerOfThreads(name);
  return {.name = name, .size = size, .maker = maker != nullptr ? maker->id : ""};
}
Pool Unnamed(int size, int stated = 0) { return {.name = "app", .size = size, .unnamed = true, .stated = stated}; }
Pool Workers(int size, int stated = 0) {
  return {.name = "app", .kind = Pool::Kind::kProcesses, .size = size, .stated = stated};
}

// A container with a limit of 2 on a node with two CPUs to a core. One process has all of the runtimes, and the pool.
ContainerFacts WithPool(const std::vector<std::string>& runtimes, int node_cpus, Pool pool) {
  ContainerFacts facts;
  facts.limits = PodLimits(2, 39, CgroupVersion::kV2, node_cpus);
  facts.limits->online_cpus = node_cpus;
  facts.node_cores = node_cpus / 2;
  for (const std::string& words : runtimes) {
    const Runtime runtime = Foretell(words).runtimes.at(0).runtime;
    facts.runtimes.push_back({{runtime, {7}}, {*facts.limits}});
    pool.owners.push_back({runtime.name, 7});
  }
  facts.pools = {std::move(pool)};
  return facts;
}

struct PoolRow {
  std::vector<std::string> runtimes;
  int node_cpus;
  Pool pool;
  std::vector<std::string> findings;
};

void ExpectFindings(const std::vector<PoolRow>& rows) {
  for (const auto& [runtimes, node_cpus, pool, findings] : rows) {
    EXPECT_EQ(KindsOf(Diagnose(WithPool(runtimes, node_cpus, pool)).findings), findings)
        << testing::PrintToString(runtimes) << ": " << pool.name << " " << pool.size << " on " << node_cpus;
  }
}

TEST(PoolOfNoRuntime, WarnsOnlyWhereChanceIsRuledOut) {
  Pool connections = Workers(36);
  connections.piecemeal = true;
  ExpectFindings({{{}, 36, Named("pub-#N", 36), {"pool_exceeds_limit!"}},
                  {{}, 72, Named("pub-#N", 36), {"pool_exceeds_limit!"}},
                  {{}, 12, Unnamed(13), {"pool_exceeds_limit!"}},
                  {{}, 36, Workers(36), {"pool_exceeds_limit!"}},
                  {{}, 36, Unnamed(37, 36), {"pool_exceeds_limit!"}},
                  {{}, 16, Named("tokio-rt-worker", 17), {"pool_exceeds_limit!"}},
                  {{}, 16, Named("prefetch-ser N", 16), {"pool_exceeds_limit"}},
                  {{}, 20, Named("io", 20), {"pool_exceeds_limit"}},
                  {{}, 12, Unnamed(14), {"pool_exceeds_limit"}},
                  {{}, 24, Named("io", 12), {"pool_exceeds_limit"}},
                  {{}, 24, Unnamed(26, 25), {"pool_exceeds_limit"}},
                  {{}, 36, connections, {"pool_exceeds_limit"}},
                  {{}, 48, Named("prefetch-ser N", 16), {}},
                  {{}, 8, Named("eviction-ser N", 5), {}},
                  {{}, 3, Named("tokio-rt-worker", 3), {}}});
}

TEST(PoolOfNoRuntime, WarnsWhileItRunsAndIsThrottled) {
  ContainerFacts facts = WithPool({}, 16, Unnamed(16));
  facts.throttled = true;
  EXPECT_THAT(KindsOf(Diagnose(facts).findings), ElementsAre("pool_exceeds_limit"));
  facts.pools[0].busy = true;
  EXPECT_THAT(KindsOf(Diagnose(facts).findings), ElementsAre("pool_exceeds_limit!"));
  facts.state = State::kDenied;
  EXPECT_THAT(Diagnose(facts).findings, IsEmpty()) << "it may be a runtime's";
}

TEST(PoolOfAnApplication, IsHeldAgainstEveryCountThatItsRuntimeOffers) {
  const std::vector<std::string> python = {"python@3.12.1"};
  const std::vector<std::string> node = {"node@24.16.0"};
  ExpectFindings({{python, 8, Workers(8), {"exceeds_limit!"}},
                  {python, 8, Workers(17), {"exceeds_limit!"}},
                  {python, 16, Workers(33, 33), {"exceeds_limit!"}},
                  {python, 36, Unnamed(37), {"exceeds_limit!"}},
                  {python, 8, Workers(2), {"exceeds_limit"}},
                  {python, 8, Workers(4), {"exceeds_limit"}},
                  {python, 8, Workers(12), {"exceeds_limit"}},
                  {python, 8, Workers(100), {"exceeds_limit"}},
                  {python, 16, Workers(16, 16), {"exceeds_limit"}},
                  {python, 16, Unnamed(16), {"exceeds_limit"}},
                  {python, 8, Unnamed(9), {"exceeds_limit"}},
                  {python, 36, Named("event_engine", 36), {"pool_exceeds_limit!", "exceeds_limit"}},
                  {node, 16, Workers(16), {"exceeds_limit!"}},
                  {node, 16, Workers(2), {}},
                  {node, 4, Unnamed(11), {}},
                  {node, 12, Named("libuv-worker", 12), {}},
                  {{"rust@1.85.0"}, 16, Named("actix-rt|system", 8), {"exceeds_limit!"}},
                  {{"rust@unknown"}, 16, Named("actix-rt|system", 16), {"exceeds_limit!"}},
                  {{"rust@1.85.0"}, 16, Named("tokio-runtime-w", 3), {}},
                  {{"ray@2.54.0", "python@3.12.1"}, 8, Workers(8), {"exceeds_limit"}}});
}

TEST(PoolBesideARuntimesOwn, AddsNoSecondWarningAndNoFalseOne) {
  ExpectFindings({{{"jvm@11.0.15"}, 36, Named("pub-#N", 36), {"exceeds_limit!"}},
                  {{"jvm@21.0.2"}, 36, Named("http-nio-N-e", 36), {"pool_exceeds_limit"}},
                  {{"jvm@21.0.2"}, 72, Named("http-nio-N-e", 36), {}},
                  {{"erlang@27.3.4"}, 36, Named("erts_sched_N", 36), {}},
                  {{"go@1.26.0"}, 12, Unnamed(12), {}}});
}

TEST(PoolOfALibrary, GivesOneWarningWithTheVariableThatAllObey) {
  const auto warned = [](const std::vector<std::string>& runtimes, int threads) {
    std::vector<Edit> edits;
    for (const Finding& finding : WithFixes(WithPool(runtimes, 40, Unnamed(threads))).findings) {
      if (finding.severity == Severity::kWarning) edits.push_back(finding.fix.edits.at(0));
    }
    return edits;
  };
  const Edit openmp = SetEnv{"OMP_NUM_THREADS", "2"};
  EXPECT_THAT(warned({"python@3.13.1", "openmp", "openblas@0.3.28"}, 40), ElementsAre(openmp));
  EXPECT_THAT(warned({"python@3.13.1", "openmp", "openblas@0.3.28"}, 20), ElementsAre(openmp)) << "the cores";
  EXPECT_THAT(warned({"openblas@0.3.28 build=threading=openmp"}, 40), ElementsAre(openmp));
  EXPECT_THAT(warned({"openmp env=OMP_NUM_THREADS=2", "openblas@0.3.28 env=OPENBLAS_NUM_THREADS=40"}, 40),
              ElementsAre(Edit(SetEnv{"OPENBLAS_NUM_THREADS", "2"})));
  EXPECT_THAT(warned({"openmp env=OMP_NUM_THREADS=2"}, 20), IsEmpty());
  EXPECT_THAT(warned({"openmp"}, 5), IsEmpty());
}

TEST(PoolOfAKnownMaker, GetsThatMakersFix) {
  const auto managed = [](const char* maker) {
    Pool pool = Workers(36);
    pool.maker = maker;
    return pool;
  };
  const std::vector<std::pair<Pool, std::string>> rows = {{Named("actix-rt|system", 36), ".workers(2)"},
                                                          {Named("tokio-runtime-w", 36), "TOKIO_WORKER_THREADS"},
                                                          {Named("rayon-N", 36), "RAYON_NUM_THREADS"},
                                                          {Named("mariadbd", 36), "thread_pool_size = 2"},
                                                          {managed("pm2"), "-i 2"},
                                                          {managed("gunicorn"), "--workers=2"},
                                                          {managed("uwsgi"), "processes = 2"},
                                                          {Named("other", 36), "size of that pool, and make it 2"}};
  for (const auto& [pool, words] : rows) {
    EXPECT_THAT(FixText(WithFixes(WithPool({}, 36, pool)).findings.at(0).fix), HasSubstr(words));
  }
}

TEST(PoolAfterAChange, GoesWithItsRuntimesCountOrElseStays) {
  const auto after = [](const ContainerFacts& facts, const char* change) {
    return KindsOf(Supposing(facts, change).findings);
  };
  ContainerFacts unlimited = WithPool({"jvm@21.0.2"}, 36, Named("pub-#N", 36));
  unlimited.limits->quotas[0].reset();
  unlimited.runtimes[0].settings.limits = *unlimited.limits;
  EXPECT_THAT(after(unlimited, "limit=2"), IsEmpty());
  EXPECT_THAT(after(WithPool({}, 36, Named("pub-#N", 36)), "limit=4"), ElementsAre("pool_exceeds_limit!"));
  EXPECT_THAT(after(WithPool({}, 36, Named("pub-#N", 36)), "limit=32"), IsEmpty());
  EXPECT_EQ(Supposing(WithPool({}, 36, Named("pub-#N", 36)), "node-cpus=96").pools.at(0).size, 96);
  EXPECT_THAT(after(WithPool({}, 36, Named("tokio-runtime-w", 36)), "env=TOKIO_WORKER_THREADS=2"), IsEmpty());
  EXPECT_THAT(after(WithPool({"python@3.13.1"}, 36, Workers(73)), "env=PYTHON_CPU_COUNT=2"), IsEmpty());
}

}  // namespace
}  // namespace cpulens::test
