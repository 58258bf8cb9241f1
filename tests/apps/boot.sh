# shellcheck shell=dash
# Runs in the guest, after guest-cgroups.sh. Makes a root of the host's /usr and /etc under the unpacked packages in
# DEBS, with changes kept in memory. LAB and TESTS keep their paths, since conda packages embed their prefix.
mkdir /changes /system
mount -t tmpfs tmpfs /changes
mount -t tmpfs -o mode=755 tmpfs /system
for name in usr etc; do
  mkdir /system/$name /changes/$name /changes/$name.work
  mount -t overlay -o "lowerdir=/shared$DEBS/$name:/shared/$name,upperdir=/changes/$name,workdir=/changes/$name.work" \
    overlay /system/$name
done
for name in bin sbin lib lib64; do ln -s usr/$name /system/$name; done
mkdir -p /system/run /system/tmp /system/var/log/containers
for path in "$LAB" "$TESTS"; do
  mkdir -p "/system$path"
  mount -o bind "/shared$path" "/system$path"
done
mount -t tmpfs tmpfs /dev/shm
ln -s /proc/self/fd /dev/fd
for name in dev proc sys; do
  mkdir /system/$name
  mount --move /$name /system/$name
done
hostname localhost
rm -f /system/etc/hosts /system/etc/resolv.conf
echo 127.0.0.1 localhost >/system/etc/hosts
cp /bin/busybox /bin/cpulens /bin/runc /job.json /system/run
export PYTHONPATH="$TESTS" CPULENS=/run/cpulens
exec switch_root /system /bin/sh -c '/usr/bin/python3 -Bum apps.guest /run/job.json; /run/busybox poweroff -f'
