// Holds a pod's namespaces, in place of Kubernetes' pause image.
#include <signal.h>
#include <unistd.h>

static void Quit(int signal_number) {
  (void)signal_number;
  _exit(0);
}

int main(void) {
  (void)signal(SIGTERM, Quit);
  (void)signal(SIGCHLD, SIG_IGN);
  for (;;) pause();
}
