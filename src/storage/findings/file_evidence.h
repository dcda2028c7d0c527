/* What a finding says about its worst file. The caller frees the text. */
#pragma once

#include "storage/findings/file_profile.h"

char *explain_transfers(const struct file_profile *profile, enum op_kind way);
char *explain_both_ways(const struct file_profile *profile, enum op_kind way);
char *explain_repeated(const struct file_profile *profile, enum op_kind way);
char *explain_sieving(const struct file_profile *profile, enum op_kind way);
char *explain_metadata(const struct file_profile *profile, enum op_kind way);
char *explain_locks(const struct file_profile *profile, enum op_kind way);
char *explain_software(const struct file_profile *profile, enum op_kind way);
char *explain_failures(const struct file_profile *profile, enum op_kind way);
char *explain_slowest(const struct file_profile *profile, enum op_kind way);
char *explain_stripes(const struct file_profile *profile, enum op_kind way);
