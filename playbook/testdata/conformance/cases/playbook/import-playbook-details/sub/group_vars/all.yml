gv: sub
