#!/usr/bin/env bash
# Runs a SLURM of two nodes with its state in $1, until killed. Start it in its own network, host-name and mount
# namespaces, since the daemons listen on every interface and the executor plugin reads only /etc/slurm.
set -euo pipefail
state=$1
mkdir -p "$state"/{munge,state,spool/first,spool/second,etc} /etc/slurm
ip link set lo up
ip addr add 127.0.0.2/8 dev lo
hostname localhost
cat >"$state/etc/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge/socket
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool/%n
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
JobCompType=jobcomp/filetxt
JobCompLoc=$state/finished
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
SlurmdTimeout=10
NodeName=first NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=2 RealMemory=16000 State=UNKNOWN
NodeName=second NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=2 RealMemory=16000 State=UNKNOWN
PartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=cpu Nodes=ALL MaxTime=INFINITE State=UP
CONF
mount --bind "$state/etc" /etc/slurm
head -c 128 /dev/urandom >"$state/munge/key"
chmod 600 "$state/munge/key"
munged --force --foreground --key-file "$state/munge/key" --socket "$state/munge/socket" \
  --pid-file "$state/munge/pid" --seed-file "$state/munge/seed" &
until [ -S "$state/munge/socket" ]; do sleep 0.1; done
slurmctld -D &
slurmd -D -N first &
slurmd -D -N second &
until [ "$(sinfo --noheader --partition cpu --states idle --format %D 2>/dev/null)" = 2 ]; do sleep 0.3; done
touch "$state/ready"
wait
