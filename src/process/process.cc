#include "process/process.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>

namespace cpulens {
namespace {

constexpr size_t kMostMapsBytes = 64 << 20;  // 262,144 mappings, which search engines ask for, take about half.
constexpr const char* kInitialCgroupNamespace = "cgroup:[4026531835]";

}  // namespace

absl::StatusOr<std::string> ReadProcFile(const Dir& directory, bool live, string_view path, size_t max_bytes) {
  const auto file = live ? directory.OpenFile(path) : directory.OpenUntrusted(path);
  if (!file.ok()) return file.status();
  return file->ReadAll(max_bytes);
}

Process::Process(Dir directory, BinaryCache& binaries, std::vector<Problem>& problems)
    : directory_(std::move(directory)),
      live_(directory_.filesystem() == Filesystem::kProc),
      binaries_(&binaries),
      problems_(&problems) {}

absl::StatusOr<Process> Process::Open(const Dir& proc, int pid, BinaryCache& binaries, std::vector<Problem>& problems) {
  auto directory = proc.Subdir(absl::StrCat(pid));
  if (!directory.ok()) return directory.status();
  Process process(*std::move(directory), binaries, problems);
  const auto maps = ReadProcFile(process.directory_, process.live_, "maps", kMostMapsBytes);
  if (absl::IsPermissionDenied(maps.status())) return maps.status();
  if (maps.ok()) {
    process.mappings_ = ParseMaps(*maps);
  } else if (!absl::IsNotFound(maps.status())) {
    process.Report(maps.status(), "a process's maps");
  }

  const auto link = process.directory_.ReadLink("exe");
  if (absl::IsPermissionDenied(link.status()) || (process.live_ && !link.ok())) return link.status();
  string_view path = link.ok() ? *link : string_view();
  process.executable_.deleted = absl::ConsumeSuffix(&path, " (deleted)");
  process.executable_.path = std::string(path);
  process.root_ = process.directory_.FollowToDir("root");
  if (process.live_) process.root_path_ = process.directory_.ReadLink("root").value_or("");
  process.executable_file_ =
      process.live_ ? process.directory_.FollowToFile("exe") : process.OpenMapped(process.executable_);
  if (process.executable_file_.ok()) process.program_inode_ = process.executable_file_->identity().inode;
  return process;
}

const MappedFile* Process::FindMapping(string_view name_prefix) const {
  const auto found = std::find_if(mappings_.begin(), mappings_.end(), [&](const MappedFile& file) {
    return absl::StartsWith(BaseName(file.path), name_prefix);
  });
  return found == mappings_.end() ? nullptr : &*found;
}

void Process::Report(const absl::Status& status, string_view what) {
  AddProblem(*problems_, ProblemFrom(status, what));
}

const Launch& Process::ReadLaunch() {
  if (launch_) return *launch_;
  Launch& launch = launch_.emplace();
  const auto command = ReadProcFile(directory_, live_, "cmdline", kMostLaunchBytes);
  const auto block = ReadProcFile(directory_, live_, "environ", kMostLaunchBytes);
  environment_denied_ = absl::IsPermissionDenied(block.status());
  if (!command.ok() && !absl::IsNotFound(command.status())) Report(command.status(), "a process's command line");
  if (!block.ok() && !absl::IsNotFound(block.status())) Report(block.status(), "a process's environment");

  launch.args = SplitArguments(command.value_or(""));
  if (!launch.args.empty()) {
    title_ = std::move(launch.args.front());
    launch.args.erase(launch.args.begin());
  }
  auto env = block.ok() ? ParseEnvironment(*block) : std::nullopt;
  // Without the command line, an override is just as unknown.
  launch.env_known = env && command.ok();
  if (env) launch.env = *std::move(env);
  if (FindMapping("ld-musl-") != nullptr || FindMapping("libc.musl-") != nullptr) launch.build["libc"] = "musl";
  return launch;
}

const std::string& Process::ReadTitle() {
  ReadLaunch();
  return title_;
}

// The kernel shows paths from the root of the mount namespace, which a chroot is below.
std::string Process::InsideRoot(string_view path) const {
  if (root_path_.size() > 1 && absl::StartsWith(path, root_path_ + "/")) path.remove_prefix(root_path_.size());
  return std::string(path);
}

absl::StatusOr<File> Process::OpenInRoot(string_view path) const {
  if (!root_.ok()) return root_.status();
  if (path.empty()) return absl::NotFoundError("no path");
  if (absl::StartsWith(path, "/")) return root_->OpenUntrusted(InsideRoot(path));
  return root_->OpenUntrusted(absl::StrCat(InsideRoot(directory_.ReadLink("cwd").value_or("") + "/"), path));
}

absl::StatusOr<File> Process::OpenMapped(const MappedFile& file) const {
  // Whatever has its path now is another file.
  if (file.deleted) return absl::NotFoundError("deleted");
  return OpenInRoot(file.path);
}

std::optional<Binary> Process::ExamineFile(const absl::StatusOr<File>& file, BinaryRole role, string_view what) {
  auto binary = file.ok() ? binaries_->Examine(*file, role) : file.status();
  if (binary.ok()) return *std::move(binary);
  // A recording leaves most binaries out.
  if (live_ || !absl::IsNotFound(binary.status())) Report(binary.status(), what);
  return std::nullopt;
}

std::optional<Binary> Process::ExamineExecutable(BinaryRole role) {
  return ExamineFile(executable_file_, role, "an executable");
}

std::optional<Binary> Process::Examine(const MappedFile& file, BinaryRole role, string_view what) {
  return ExamineFile(OpenMapped(file), role, what);
}

std::optional<std::string> Process::ReadMapped(const MappedFile& file, size_t max_bytes, string_view what) {
  return file.deleted ? std::nullopt : ReadFile(file.path, max_bytes, what, true);
}

std::optional<std::string> Process::ReadFile(string_view path, size_t max_bytes, string_view what, bool expected) {
  const auto file = OpenInRoot(path);
  auto content = file.ok() ? file->ReadAll(max_bytes) : file.status();
  if (content.ok()) return *std::move(content);
  if (expected || !absl::IsNotFound(content.status())) Report(content.status(), what);
  return std::nullopt;
}

std::vector<DirEntry> Process::List(string_view path) {
  constexpr size_t kMostEntries = 20'000;
  return root_.ok() ? root_->List(InsideRoot(path), kMostEntries).value_or(std::vector<DirEntry>())
                    : std::vector<DirEntry>();
}

View Process::ReadView(CgroupVersion version, const std::string& node_cgroup_namespace) {
  const auto mounts = ReadProcFile(directory_, live_, "mountinfo", kMostMountinfoBytes);
  const auto cgroups = ReadProcFile(directory_, live_, "cgroup", 256 << 10);
  std::optional<bool> own_namespace;
  if (const auto name = directory_.ReadLink("ns/cgroup"); name.ok()) {
    own_namespace = *name != node_cgroup_namespace && *name != kInitialCgroupNamespace;
  }
  const View view = ParseView(ParseMountinfo(mounts.value_or("")), cgroups.value_or(""), version, own_namespace);
  if (view.access == View::Access::kUnknown && !view.outside_mount) {
    absl::Status status = mounts.ok() ? cgroups.status() : mounts.status();
    status.Update(absl::DataLossError("no cgroup in it"));
    Report(status, "a process's mountinfo or cgroup");
  }
  return view;
}

}  // namespace cpulens
