# Leads a command's process group, and ends it once standard input closes, as
# it does however the parent dies. $1 is a variable that only this tree has,
# by which Linux also finds the processes that left the group.
trap '' HUP INT TERM PIPE
read -r _
rounds=0
while found=$(grep -lsxzF -e "$1" /proc/[0-9]*/environ); [ -n "$found" ]; do
  rounds=$((rounds + 1))
  if [ "$rounds" -gt 200 ]; then
    echo "some would not end:" $found
    break
  fi
  for file in $found; do
    file=${file#/proc/}
    kill -KILL "${file%/environ}"
  done
done
kill -KILL 0
