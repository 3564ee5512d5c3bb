// C and C++ as the user wrote it, before any preprocessing.
#ifndef NF_C_TEXT_H
#define NF_C_TEXT_H

#include <stdbool.h>

// Past the comment, literal, name, number or single character at p.
const char *nf_token_end(const char *p);
// Whether the text has the name on its own: not in a comment or a string, nor as a member.
bool nf_mentions(const char *text, const char *name);
const char *nf_directive_end(const char *p);
// If the line is an #include, sets `name` and returns the character that opens it; otherwise 0.
char nf_included_by(const char *line, char name[256]);

#endif
