# shellcheck shell=bash
# Finds unpatched JDKs, or else unpacks them into the cache. Each function prints the path of one.

# Whether $2 is a JDK of a version that the expression $1 matches.
is_jdk() { [[ -x $2/bin/javac ]] && grep -qsE "^JAVA_VERSION=\"($1)[.\"-]" "$2/release"; }

# The first of the further arguments that is a JDK of the version $1.
first_jdk() {
  local candidate
  for candidate in "${@:2}"; do
    is_jdk "$1" "$candidate" && realpath "$candidate" && return
  done
  return 1
}

# Unpacks the packages of JDK $1, to be used in the folder $2. Installing them would change the system's own java.
download_jdk() {
  local jdk=result/lib/jvm system=result/usr/lib/x86_64-linux-gnu link
  unpack_packages "JDK $1 (or install it in /usr/lib/jvm)" result "openjdk-$1"-{jre,jdk}-headless libc6 libgcc-s1 libstdc++6 zlib1g
  mkdir -p result/lib
  mv "result/usr/lib/jvm/java-$1-openjdk-amd64" "$jdk"
  find "$jdk" -lname '/etc/java-*' | while read -r link; do cp --remove-destination "result$(readlink "$link")" "$link"; done
  "$jdk/bin/java" -version &>/dev/null && return
  # The system's C library is older than that of the packages, so their programs get their own.
  install_packages patchelf
  patchelf --set-interpreter "$2/${system#*/}/ld-linux-x86-64.so.2" "$jdk"/bin/* "$jdk/lib/jspawnhelper"
  patchelf --force-rpath --set-rpath "$2/${jdk#*/}/lib:$2/${system#*/}" "$jdk"/bin/* "$jdk/lib/jspawnhelper"
}

stock_jdk() {
  first_jdk "$1" /usr/lib/jvm/* && return
  provide "$CACHE/jdk-$1" download_jdk "$1" "$CACHE/jdk-$1"
  echo "$CACHE/jdk-$1/lib/jvm"
}

boot_jdk() {
  if [[ -n ${BOOT_JDK:-} ]]; then
    first_jdk '24|25' "$BOOT_JDK" || die "BOOT_JDK=$BOOT_JDK is not a JDK 24 or 25"
  else
    first_jdk '24|25' /usr/lib/jvm/* "${JAVA_HOME:-}" || stock_jdk 25
  fi
}

# The JDK in JAVA_HOME, or that of the javac on the PATH, if it is 17 or later; or else the boot JDK.
own_jdk() {
  local javac
  javac=$(command -v javac) && javac=$(realpath "$javac")
  first_jdk '1[7-9]|[2-9][0-9]' "${JAVA_HOME:-}" "${javac%/bin/javac}" || boot_jdk
}
