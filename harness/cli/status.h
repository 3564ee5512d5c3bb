// The live line at the bottom of a terminal. Where stderr is no terminal, there is none.
#ifndef NF_STATUS_H
#define NF_STATUS_H

#include "harness/base/error.h"

#include <pthread.h>
#include <stdio.h>

typedef struct {
  bool is_live, is_shown, is_done;
  double start;
  char text[256];
  pthread_mutex_t lock;
  pthread_cond_t changed;
  pthread_t thread; // redraws the line, so that its clock goes on during a long call
} nf_status_line;

void nf_status_open(nf_status_line *line);
void nf_status_set(nf_status_line *line, const char *format, ...) NF_PRINTF(2);
// Writes lasting text, above the line.
void nf_status_print(nf_status_line *line, FILE *out, const char *text);
void nf_status_close(nf_status_line *line);

#endif
