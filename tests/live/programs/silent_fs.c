// Mounts a FUSE filesystem on a directory and never answers, like a lost network filesystem. A process that looks
// into it cannot even be killed until this one ends.
#include <err.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

static char request[1 << 17];

int main(int argc, char** argv) {
  if (argc != 2) errx(2, "usage: silent_fs DIRECTORY");
  const int device = open("/dev/fuse", O_RDWR);
  char options[100];
  (void)snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device);
  if (device < 0 || mount("silent", argv[1], "fuse", 0, options) != 0) err(1, "mount");
  if (read(device, request, sizeof request) < 0) err(1, "read");
  const struct {
    struct fuse_out_header header;
    struct fuse_init_out init;
  } reply = {{sizeof reply, 0, ((struct fuse_in_header*)request)->unique},
             {.major = FUSE_KERNEL_VERSION, .minor = FUSE_KERNEL_MINOR_VERSION, .max_write = 4096}};
  if (write(device, &reply, sizeof reply) < 0) err(1, "write");
  dprintf(STDOUT_FILENO, "mounted\n");
  // A request that was never read could still be cancelled.
  while (read(device, request, sizeof request) > 0) continue;
}
