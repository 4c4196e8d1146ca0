echo "$GREETING $-"
