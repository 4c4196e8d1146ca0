#!/bin/sh
if [ "$1" = --list ]; then echo '{"g": ["h1", "h2"], "short": {"v": 1}}'; else echo "{\"me\": \"$2\"}"; fi
