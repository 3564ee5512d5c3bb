#include "harness/cli/status.h"

#include "harness/base/text.h"
#include "harness/base/util.h"

#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void erase(nf_status_line *line) {
  if (line->is_shown)
    fputs("\r\033[K", stderr);
  line->is_shown = false;
}

static void draw(nf_status_line *line) {
  struct winsize size = {0};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  int seconds = (int)(nf_now() - line->start);
  char text[sizeof line->text + 32];
  snprintf(text, sizeof text, "%d:%02d:%02d  %s", seconds / 3600, seconds / 60 % 60, seconds % 60,
           line->text);
  // A line that wraps cannot be erased.
  text[nf_min(size.ws_col ? size.ws_col - 1 : 79, sizeof text - 1)] = '\0';
  fputc('\r', stderr);
  nf_put_line(stderr, text);
  fputs("\033[K", stderr);
  line->is_shown = true;
}

static void *keep_drawing(void *argument) {
  nf_status_line *line = argument;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL); // Ctrl-C must wake the main thread
  pthread_mutex_lock(&line->lock);
  while (!line->is_done) {
    if (line->text[0])
      draw(line);
    double next = nf_now() + 0.2;
    struct timespec until = {(time_t)next, (long)((next - (double)(time_t)next) * 1e9)};
    pthread_cond_clockwait(&line->changed, &line->lock, CLOCK_MONOTONIC, &until);
  }
  erase(line);
  pthread_mutex_unlock(&line->lock);
  return NULL;
}

void nf_status_open(nf_status_line *line) {
  *line = (nf_status_line){
      .start = nf_now(), .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
  const char *terminal = getenv("TERM");
  bool wanted = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
  line->is_live = wanted && pthread_create(&line->thread, NULL, keep_drawing, line) == 0;
}

void nf_status_set(nf_status_line *line, const char *format, ...) {
  if (!line->is_live)
    return;
  va_list args;
  va_start(args, format);
  pthread_mutex_lock(&line->lock);
  vsnprintf(line->text, sizeof line->text, format, args);
  pthread_mutex_unlock(&line->lock);
  va_end(args);
}

void nf_status_print(nf_status_line *line, FILE *out, const char *text) {
  pthread_mutex_lock(&line->lock);
  erase(line);
  fputs(text, out);
  fflush(out);
  pthread_mutex_unlock(&line->lock);
}

void nf_status_close(nf_status_line *line) {
  if (!line->is_live)
    return;
  pthread_mutex_lock(&line->lock);
  line->is_done = true;
  pthread_cond_signal(&line->changed);
  pthread_mutex_unlock(&line->lock);
  pthread_join(line->thread, NULL);
  line->is_live = false;
}
