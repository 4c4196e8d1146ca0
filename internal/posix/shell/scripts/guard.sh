# Passes requests on, so that it sees their end even while a command runs. The
# pause lets an idle worker exit and take the guard with it; kill.sh follows.
trap '' TERM HUP
echo "_dv_guard=$$ _dv_top=$1"
dd bs=65536
exec >&-
sleep 0.05 || sleep 1
