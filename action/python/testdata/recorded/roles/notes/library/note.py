#!/usr/bin/python
import getpass

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.notebook.pages import Notebook

module = AnsibleModule(
    dict(path=dict(type="path"), text=dict(), state=dict(choices=["present", "absent"]), token=dict(no_log=True)),
    supports_check_mode=True,
)
book = Notebook(module.params["path"])
before = book.text()
book.keep(module.params["text"], module.params["state"] == "present")
changed = book.text() != before
if changed and not module.check_mode:
    book.save()
module.warn("notes are not backed up")
module.deprecate("note is going away", version="99.0", collection_name="my.notes")
module.exit_json(changed=changed, diff=dict(before=before, after=book.text()), user=getpass.getuser(),
                 said="the token is " + module.params["token"], ansible_facts=dict(note_count=len(book.lines)))
