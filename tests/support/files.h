#pragma once

#include <string>

namespace cpulens::test {

// A directory that is removed with all in it. Other users may enter it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// These create the parent directories, replace what is there, and throw on failure.
void WriteFile(const std::string& path, const std::string& content);
void MakeLink(const std::string& path, const std::string& target);
std::string ReadFile(const std::string& path);

// A path under tests/data.
std::string DataPath(const std::string& name);

// Unpacks tests/data/nodes/<name>.tar.gz, which has root/, api/ and truth.tsv.
void UnpackNode(const std::string& name, const std::string& directory);

}  // namespace cpulens::test
