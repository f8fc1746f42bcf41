# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# shellcheck source-path=SCRIPTDIR source=../../lib/guest.sh
. "$(dirname "$0")/../../lib/guest.sh"
# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"

disk=/run/disk
modprobe -a virtio_blk crc32c_generic ext4 || :
eventually test -b /dev/vda
mkdir $disk
mount -t ext4 /dev/vda $disk || exit
