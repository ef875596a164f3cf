const r = await tools.exec_command({cmd: "cat /s/tea/SKILL.md"}); text(r.output);
