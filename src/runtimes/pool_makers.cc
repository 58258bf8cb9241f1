#include "runtimes/pool_makers.h"

#include <algorithm>

#include "runtimes/configuring.h"

namespace cpulens {
namespace {

Fix AdviseActix(const Target& target) {
  return {{Manual{"actix-web has no variable for its workers. Use the program's own setting, or in its code",
                  {absl::StrCat("HttpServer::new(...).workers(", target.cpus, ")")}}}};
}

Fix AdviseTokio(const Target& target) {
  return {.edits = {CountInEnv("TOKIO_WORKER_THREADS", target)},
          .cautions = {"Tokio reads that from 1.24, unless the program calls worker_threads()."}};
}

Fix AdviseRayon(const Target& target) {
  return {.edits = {CountInEnv("RAYON_NUM_THREADS", target)},
          .cautions = {"Rayon reads that unless the program calls num_threads()."}};
}

Fix AdvisePm2(const Target& target) {
  return {.edits = {Manual{
              "pm2 takes max, 0 and negative numbers from os.cpus(), which lists the whole node. Start it with",
              {absl::StrCat("-i ", target.cpus)}}},
          .alternatives = {absl::StrCat("set instances: ", target.cpus, " in its ecosystem file")}};
}

Fix AdviseGunicorn(const Target& target) {
  return {.edits = {AppendToEnv{"GUNICORN_CMD_ARGS", "--workers=" + target.text()}},
          .cautions = {"That beats gunicorn.conf.py, but not -w or --workers on the command line."}};
}

Fix AdviseUwsgi(const Target& target) {
  return {{ConfigLine{"uWSGI's configuration", {absl::StrCat("processes = ", target.cpus)}}}};
}

Fix AdviseMariadb(const Target& target) {
  return {.edits = {ConfigLine{"the [mariadbd] section of my.cnf", {absl::StrCat("thread_pool_size = ", target.cpus)}}},
          .cautions = {"That sizes only thread_handling=pool-of-threads."}};
}

const PoolMaker* FindMaker(Pool::Kind kind, string_view hint) {
  for (const PoolMaker& maker : PoolMakers()) {
    if (maker.kind == kind && StartsWithAny(hint, maker.names)) return &maker;
  }
  return nullptr;
}

}  // namespace

const std::vector<PoolMaker>& PoolMakers() {
  using enum Pool::Kind;
  static const std::vector<PoolMaker> kMakers = {
      {"actix", "actix-web", kThreads, {"actix-rt|system", "actix-rt:worker", "actix-server wo"}, true, AdviseActix},
      {"tokio", "Tokio", kThreads, {"tokio-runtime-w", "tokio-rt-worker"}, true, AdviseTokio, "TOKIO_WORKER_THREADS"},
      {"rayon", "Rayon", kThreads, {"rayon"}, true, AdviseRayon, "RAYON_NUM_THREADS"},
      {"mariadb", "MariaDB", kThreads, {"mariadbd"}, false, AdviseMariadb},
      {"pm2", "pm2", kProcesses, {"pm2", "PM2"}, false, AdvisePm2},
      {"gunicorn", "gunicorn", kProcesses, {"gunicorn"}, false, AdviseGunicorn, "GUNICORN_CMD_ARGS", "--workers="},
      {"uwsgi", "uWSGI", kProcesses, {"uwsgi", "uWSGI"}, false, AdviseUwsgi}};
  return kMakers;
}

const PoolMaker* MakerOfThreads(string_view name) { return FindMaker(Pool::Kind::kThreads, name); }

const PoolMaker* MakerOfWorkers(const std::vector<std::string>& parents_command) {
  constexpr size_t kProgramWords = 3;  // As in "python -m gunicorn".
  for (size_t i = 0; i < std::min(parents_command.size(), kProgramWords); ++i) {
    // A title such as "PM2 v7: God Daemon (/root/.pm2)" is one word.
    string_view word = parents_command[i];
    if (const PoolMaker* maker = FindMaker(Pool::Kind::kProcesses, BaseName(TakeUntil(word, ' ')))) return maker;
  }
  return nullptr;
}

const PoolMaker* MakerOf(const Pool& pool) {
  for (const PoolMaker& maker : PoolMakers()) {
    if (pool.maker == maker.id) return &maker;
  }
  return nullptr;
}

std::optional<int> SizeSetBy(const PoolMaker& maker, string_view value) {
  const size_t at = *maker.option == 0 ? 0 : value.rfind(maker.option);
  if (at == string_view::npos) return std::nullopt;
  value.remove_prefix(at + string_view(maker.option).size());
  return ParseCount(TakeUntil(value, ' '));
}

}  // namespace cpulens
