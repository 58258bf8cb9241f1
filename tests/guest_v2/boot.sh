# shellcheck shell=dash
# Runs in the guest. Makes the host's files its root, with changes kept in memory, and hands over to systemd, which
# sets up cgroups as on any host. It starts one unit, and none of the host's.
mkdir /changes /system
mount -t tmpfs tmpfs /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/shared,upperdir=/changes/upper,workdir=/changes/work overlay /system
mount -t tmpfs tmpfs /system/run
mkdir -p /system/run/systemd/system
cp /tests.service /system/run/systemd/system
cp /tests.sh /system/run
# Left by an image's build, it would make systemd take the guest for a container.
rm -f /system/.dockerenv
mount --move /dev /system/dev
exec switch_root /system /lib/systemd/systemd --unit=tests.service
