cd tea && sed -n '1,200p' SKILL.md | head -n 5; cat "a/b/SKILL.md" > x; tail -n +3 c/SKILL.md
