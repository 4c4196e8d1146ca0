package container

var Prefix = Dialer.prefix
