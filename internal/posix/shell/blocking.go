package shell

// makeBlocking is shell text that takes a program's three streams out of non-blocking
// mode, in which read and dd take a pause for the end, and a full pipe loses output.
//
// When sudo logs a stream it sets that mode on its own end. Where input and output
// are one socket, the program inherits it on the stream that is not logged.
//
// Looking costs no process. No shell can change the mode, so that takes Perl or Python,
// whose names are split so that a task's "pgrep -f" does not find this text.
const makeBlocking = `_dv_ready() { [ -r /proc/self/fdinfo/0 ] || return 0; ` +
	`{ read -r _dv_x; read -r _dv_x; } 8<&$1 </proc/self/fdinfo/8; case $_dv_x in flags*[4-7]???) return 1;; esac; }; ` +
	`_dv_ready 0 && _dv_ready 1 && _dv_ready 2 || ` +
	`pe""rl -MIO::Handle -e '$_->blocking(1) for *STDIN, *STDOUT, *STDERR' || ` +
	`for _dv_x in pyt""hon3 /usr/libexec/platform-pyt""hon; do ` +
	`$_dv_x -ESc 'import os; [os.set_blocking(fd, True) for fd in (0, 1, 2)]' && break; done; ` +
	`_dv_ready 0 || { echo "the shell's input is non-blocking, and the target has no Perl or Python to change that" >&2; exit 1; }; `
