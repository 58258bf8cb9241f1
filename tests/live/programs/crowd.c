// Forks COUNT sleepers, and prints how many it could make.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const int wanted = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
  int made = 0;
  pid_t child = 1;
  while (made < wanted && (child = fork()) > 0) ++made;
  if (child != 0) dprintf(STDOUT_FILENO, "made %d\n", made);
  pause();
}
