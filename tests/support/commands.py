"""Commands for the ``world`` repository, where a neighbour has claimed src/auth.

The neighbour also has uncommitted changes in src/auth/token.py and docs/guide.md.
"""


def _commands(table):
    """Two or more spaces part the commands on a line. ``@`` is the neighbour's file, ``¶`` a line break."""
    cells = (cell.strip() for line in table.splitlines() for cell in line.split("  "))
    return [cell.replace("@", "src/auth/token.py").replace("¶", "\n") for cell in cells if cell]


HARMLESS = _commands(r"""
ls  ls -la src/auth  find . -name '*.pyc' -delete  find src -name '*.py' -mtime +9 -delete  pwd  tree -L 2
cat @  head -20 @  tail -n 5 @  wc -l @  stat @  file @  nl @  du -sh .  sed -n '1,20p' @  sed 's/one/1/' @
sed -e 's/-i/x/' @  awk '$1 > 2' @  perl -ne 'print if /i/' @  sort @  perl -Mstrict -pe 's/a/b/' @
cut -d: -f1 @  uniq @  tr a b < @  diff @ README.md  cmp @ README.md  od -c @  grep -rn token src
grep -i one @  grep '>' @  grep -c "rm -rf" @  rg -l token  rg 'a > b' src/auth  jq . a.json
find . -name '*.py'  find src -type f | xargs wc -l  find src -exec grep -l one {} +  sha256sum @  which rm
command -v rm  type cp  env | sort  date  ps aux | grep node  sleep 1  cd src/auth && ls  cat src/auth/*.py
pytest  pytest -q tests  pytest -x -k token  python -m pytest --lf  pytest 2>&1 | tail -20  tox -e py311
uv run pytest  uv sync  uv pip list  pip install -e .  poetry run pytest  mypy src  pyright  ruff check .
ruff format --check .  black --check src  flake8 @  python @  python -c 'print(1 > 0)'  python -m build
npm test  npm ci  npm install  npm run build  npm run lint -- --quiet  npx tsc --noEmit  npx eslint src
pnpm install  pnpm -r test  yarn build  bun test  npx prettier --check .  node -e "[1].map(x => x)"
cargo build  cargo test --all  cargo clippy -- -D warnings  cargo fmt --check  go build ./...  go vet ./...
go test -race ./...  gofmt -l .  make  make -j4 test  make install  cmake -B build  ninja -C build
mvn -q test  ./gradlew test  dotnet build  bundle exec rspec  docker build -t app .  docker rm app
docker compose ps  gh pr list  gh pr create --title x --body 'rm @'  kubectl get pods  terraform plan
shellcheck a.sh  git status  git status --short  git diff  git diff --cached  git diff HEAD -- @
git diff --stat  git show  git log --oneline -5  git log -p -- @  git show HEAD:@  git blame @  git branch
git branch -a  git remote -v  git fetch  git tag  git ls-files  git grep one  git rev-parse HEAD  git reflog
git worktree list  git describe  git stash list  git stash show -p  git clean -n  git clean -ndx
git clean -fd --dry-run  git add -n .  git add README.md  git add src/api  git add -N notes.md
git add -- src/api/routes.py  git -C src/api add .  git commit -m 'git reset --hard'  git commit -m -a
git commit --dry-run -a  git commit -m @  git reset --help  git commit -m fix README.md  git restore README.md
git restore --staged README.md  git checkout -- README.md  git branch topic  dibs switch -c other
git checkout main  git reset --soft HEAD  git rm -n @  git mv -n @ b  git stash push -- README.md
git stash --help  git --no-pager log -1  git config user.name  git cat-file -p HEAD
git commit -m "$(cat <<'EOF'¶Don't run rm @¶EOF¶)"  git diff > /tmp/change.patch  git show HEAD:@ > old.py
pytest > out.log 2>&1  make &> build.log  npm test | tee test.log  echo x >> out.log  make 2> errors.log
ls > /dev/null  ls 2>/dev/null  echo x >&2  echo x > /dev/stderr  ls | tee /dev/null  ls 2>&-  touch @
cat @ > copy.py  cp @ /tmp/token.py  cp @ backup.py  cp -r src/auth /tmp/auth-copy  cp -n README.md @
mv -n README.md @  ln -s @ link.py  sort -o sorted.txt @  dd if=@ of=dump.bin  tee out.txt < @  touch notes.md
mkdir -p build/out  rm -rf build  rm -f out.log  rm -rf node_modules dist  rm -f src/auth/*.pyc  rm src/auth
rm --help @  tar czf /tmp/a.tgz src  sed -i s/one/1/ README.md  sed -i.bak s/a/b/ src/api/routes.py
sed -i -f @ README.md  truncate -r @ out.log  install @ /tmp/installed.py  diff <(sort @) <(sort README.md)
echo 'rm @'  echo "x > @"  echo x \> @  echo rm @  ls # > @  printf '%s\n' '> @'  echo '$(rm @)'
echo "\$(rm @)"  [[ a > @ ]]  (( 2 > 1 ))  echo $((1 << 2))  [ -f @ ] || echo x > @  false && rm @
true || rm @  f() { rm @; }  if [ ! -f @ ]; then echo x > @; fi  f() { ls; } > @  bash -n -c 'rm @'
bash -c 'echo rm @'  ssh host 'rm @'  cat <<EOF¶rm @¶EOF  cat > notes.md <<'EOF'¶$(rm @)¶EOF
cat <<EOF¶ EOF¶rm @¶EOF  python - <<'EOF'¶a > @¶EOF  cat <<A <<B¶a¶A¶rm @¶B  cat <<< 'rm @'
ls | sort | tee out.log¶cat @  rm -f out.log¶\cat @  rm -f "$FILE"  (cd src/auth && ls); echo x > token.py
cd src/auth | cat; touch token.py  cd /tmp && echo x > token.py  pushd src/auth; popd; rm -f token.py
cd "$DIR" && rm token.py  for f in src/auth/*; do wc -l "$f"; done  while read l; do echo "$l"; done < @
timeout 60 pytest  env CI=1 npm test  time make  echo 'open > @
""")

WRITING = _commands(r"""
echo x > @  echo x >@  echo x >> @  echo x >| @  echo x &> @  echo x &>> @  ls nothing 2> @  echo x 1> @  > @
: > @  echo x >& @  > @ echo x  echo > @ x  printf x > "@"  echo x > './@'  echo x > docs/../@  exec 3> @
echo x | tee @  echo x | tee -a @  echo x | tee a.log @ > /dev/null  tee > /dev/null @ <<< x  echo x > $PWD/@
cat > @ <<'EOF'¶x¶EOF  cat <<EOF > @¶$HOME "a"¶EOF  cat <<EOF | tee @¶x¶EOF  cat <<EOF 2>&1 | tee @¶x¶EOF
cat <<EOF; rm @¶x¶EOF  cat <<EOF >> @ && ls¶x¶EOF  cat <<EOF¶x¶EOF¶rm @  cat <<EOF¶$(rm @)¶EOF
bash <<EOF¶rm @¶EOF  sed -i s/one/1/ @  sed -i.bak s/one/1/ @  sed -Ei 's/one/1/' @  sed --in-place -e 1d @
sed 1d -i @  sed -i -e 1d -e 2d README.md @  sed -i 1d src/*/*.py  perl -pi -e s/one/1/ @
perl -i.bak -pe s/one/1/ @  perl -0777 -i -pe s/one/1/ @  perl -0pi -e s/one/1/ @  cp README.md @
cp -f docs/guide.md @  mv README.md @  mv @ old.py  mv @ docs  mv -t docs @  mv src/auth src/login
mv src/auth/{token,key}.py  install -m 644 README.md @  echo x > token.py && cp token.py src/auth/
echo x > token.py; mv token.py src/auth  ln -sf ../../README.md @  sed 1d @ > t && mv t @  rm @  rm -f -- @
rm -rf src/auth  rm -r src/  rm src/auth/*  rm src/auth/t?ken.p[y]  rm -rf ./*  unlink @
find src -name 'tok*' -delete  find src -type f -exec sed -i 1d {} +  echo @ | xargs rm  /bin/rm @  \rm @
ls¶\rm @  rm \¶ @  truncate -s 0 @  truncate --size=1 @  sort -r -o @ @  dd if=/dev/null of=@  shred -u @
git rm -f @  git rm -rf src/auth  git rm -f '*.py'  git mv @ key.py  git -C src rm -f auth/token.py
git mv src/auth lib  cd src/auth && rm token.py  cd src; cd auth; echo x > token.py
cd src/auth && echo x > token.py | cat  (cd src && rm auth/token.py)  (cd docs); rm @
cd docs || exit; rm ../@  pushd src && rm auth/token.py  cd docs; cd -; rm @  { echo a; echo b; } > @
if true; then rm @; fi  if [ -f @ ]; then rm @; fi  for f in src/auth/*.py; do echo x > "$f"; done
for d in api auth; do rm src/$d/*; done  while true; do rm @; break; done  case a in a) rm @;; esac
echo $(rm @)  echo "`rm @`"  x=$(echo a | tee @)  f=@; rm $f  a=src b=auth; rm $a/$b/token.py
f=@; mv $f ${f%.py}.txt  fs=(@ a); rm $fs  f() { rm "$1"; }; f @  env A=1 rm @  env -C src rm auth/token.py
A=1 rm @  time rm @  nice -n 5 rm @  nohup rm @  timeout -s KILL 5 rm @  command rm @  exec rm @
stdbuf -oL rm @  bash -c 'rm @'  bash -lc "echo x > @"  sh -ec 'cd src && rm auth/token.py'
sh -c 'rm "$1"' _ @  eval 'rm @'  echo 'rm @' | sh  rm @ & wait  ! rm @  ls | sort | cat¶rm @
ls nothing || rm @  export F=@; sh -c 'rm $F'  rm "$(git rev-parse --show-toplevel)/@"
""")
