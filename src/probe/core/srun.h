/* Follows a job through `srun --export=NONE`, as the probe follows any child that is given an
 * environment of its own. */
#pragma once

/* In srun itself, before its main function: adds the probe's variables to any list that limits what
 * the ranks inherit. */
void srun_export_probe(char **arguments, char *const inherited[]);
