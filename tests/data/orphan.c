// Preloaded. Holds the child of AFL++'s fork server just before it asks to die with that server,
// until the server is dead. Makes the file $ORPHANS once it is held.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int prctl(int option, long a, long b, long c, long d) {
  enum { SET_PDEATHSIG = 1, FORKSRV_FD = 198 };
  static pid_t server;
  const char *note = getenv("ORPHANS");
  if (note && option == SET_PDEATHSIG && !strcmp(program_invocation_short_name, "nanfuzz-afl")) {
    if (!server) {
      server = getpid();
    } else if (fcntl(FORKSRV_FD, F_GETFD) < 0) { // a child that is to be a host has it open
      close(creat(note, 0600));
      while (getppid() == server)
        usleep(1000);
    }
  }
  return (int)syscall(SYS_prctl, option, a, b, c, d);
}
