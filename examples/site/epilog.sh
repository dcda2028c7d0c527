#!/bin/sh
# For Epilog= in slurm.conf, which runs as root on each node of a job that has ended. It completes
# what ranks left in their spools when SIGKILL took them, and must come before whatever clears
# /dev/shm. Slurm gives it no PATH.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
timeout 60 runuser -u "$SLURM_JOB_USER" -- /opt/weft/bin/weft recover >/dev/null
# Any other status would drain the node.
exit 0
