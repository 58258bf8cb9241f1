// Holds a pod's namespaces, in place of Kubernetes' pause image.
#include <signal.h>
#include <unistd.h>

static void Quit(int signal_number) {
  (void)signal_number;
  _exit(0);
}

int main(void) {
  signal(SIGTERM, Quit);
  signal(SIGCHLD, SIG_IGN);
  for (;;) pause();
}
