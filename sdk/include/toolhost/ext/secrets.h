/* Sealed values, referred to by name. The host masks them in results, logs and the audit log. */
#ifndef TOOLHOST_EXT_SECRETS_H
#define TOOLHOST_EXT_SECRETS_H

#include <toolhost/plugin.h>

#define TH_EXT_SECRETS "toolhost.secrets/1"

typedef struct th_secrets {
  uint32_t size;

  /* [any] {name} -> the value as a JSON string, or null. */
  th_request get;

  /* [any] {name, value} -> {} */
  th_request set;

  /* [any] {name} -> {} */
  th_request remove;

  /* [any] {text, unfinished} -> the text as a JSON string with every secret masked, or null if it holds none.
   * Mask before you cut a text: the host cannot recognise half a secret. Say `unfinished` of output that is still
   * being written, and the start of a secret, from four bytes on, is masked at its end too. */
  th_request mask;

  /* [any] {} -> true if any secret is stored. Asking is cheaper than sending a long text to be masked. */
  th_request any;

  /* [any] {hex, partial} -> {ranges: [[begin, end], ...], max_size}: where secrets lie in the bytes that `hex` spells,
   * in UTF-8, UTF-16, UTF-32, ISO-8859-1 or Windows-1252. The ranges are sorted and disjoint. No match is longer than
   * `max_size`, which is 0 if no secret is stored. With `partial`, one line of a secret matches too, and so does the
   * start of one at the end of the bytes. */
  th_request find;
} th_secrets;

#endif
