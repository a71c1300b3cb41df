# shellcheck shell=bash
# Runs the tests of the patched JDK on a patched OpenJ9.

# Each has its options and arguments. The tracer is armed, unless they say otherwise.
OPENJ9_TESTS=(
  'api/EventStreamTest -Xcheck:jni'
  'api/ExamplesTest'
  'api/FlagOffTest -XX:-EnableEventTracing'
  'api/NativesTest -Xcheck:jni -XX:EventTracingConfiguration=Consumer=java,x-Mine=é,start=manual --add-opens=jdk.evtracing/sun.evtracing=ALL-UNNAMED'
  'lifecycle/DemoTest -XX:-EnableEventTracing'
  'lifecycle/EndingsTest -XX:-EnableEventTracing'
  'lifecycle/JcmdTest -XX:-EnableEventTracing'
  'lifecycle/StartupTest -XX:-EnableEventTracing'
  'locks/ActivityTest'
  'locks/AmountsTest'
  'locks/AmountsTest -Xint'
  'locks/ChainTest'
  'locks/IdentityTest'
  'locks/IdentityTest -Xgcpolicy:balanced'
  'locks/MonitorKindsTest'
  'locks/MonitorSitesTest -Dtier=0 -Xint'
  'locks/MonitorSitesTest -Dtier=1 -Xjit:disableAsyncCompilation,optLevel=cold'
  'locks/MonitorSitesTest -Dtier=3 -Xjit:disableAsyncCompilation,optLevel=hot'
  'locks/NamesTest'
  'locks/SynchronizersTest'
  'locks/VeryHotLockTest -Xmx1g'
  'profiles/AllocationAmountsTest -Xmx256m -Darray.header=8'
  'profiles/AllocationAmountsTest -Xmx256m -Darray.header=8 -Xint'
  'profiles/AllocationAmountsTest -Xmx256m -Xgcpolicy:balanced'
  'profiles/AllocationAmountsTest -Xmx256m -Darray.header=8 -Xgcpolicy:optthruput'
  'profiles/AllocationSamplesTest -Xmx256m -Darray.header=8'
  'profiles/AllocationSamplesTest -Xmx256m -Xgcpolicy:balanced -Xgc:alwaysCallReadBarrier'
  'profiles/AllocationSamplesTest -Xmx256m -Darray.header=8 -Xgc:concurrentScavenge'
  'profiles/MethodsTest -Xint split batches'
  'profiles/MethodsTest split'
  'soak/Soak -Xmx256m -XX:EventTracingConfiguration=start=manual,memory=16m'
  'waits/WaitsTest'
)

run_openj9_tests() {
  local test words
  prepare_plain_tests "${OPENJ9_TESTS[@]}"
  build_test_natives "$1" "$PLAIN/native"
  for test in "${OPENJ9_TESTS[@]}"; do
    read -ra words <<<"$test"
    run_plain_test "$1" "${words[0]}" -Devtrace.home="$ROOT/build/agent" -Djava.library.path="$PLAIN/native" \
      -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual "${words[@]:1}"
  done
  sum_up_plain_tests openj9
}
