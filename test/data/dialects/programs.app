# One program on each line, as for mpirun --app.
-np 1 -x ROLE=manager sh -c 'echo $PMI_RANK $ROLE $SHARED'
-np 2 -x "ROLE=busy worker" sh -c 'echo $PMI_RANK $ROLE $SHARED'
