/* A JVMTI agent that counts its own samples of allocations, one for about every 64 KiB. */

#include <jvmti.h>
#include <stdatomic.h>

static atomic_long samples;

static void JNICALL sampled(jvmtiEnv* jvmti, JNIEnv* env, jthread thread, jobject object, jclass type, jlong size) {
    (void) jvmti, (void) env, (void) thread, (void) object, (void) type, (void) size;
    samples++;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* reserved) {
    (void) options, (void) reserved;
    jvmtiEnv* jvmti;
    const jvmtiCapabilities capabilities = {.can_generate_sampled_object_alloc_events = 1};
    const jvmtiEventCallbacks callbacks = {.SampledObjectAlloc = sampled};
    return (*vm)->GetEnv(vm, (void**) &jvmti, JVMTI_VERSION_11)
        || (*jvmti)->AddCapabilities(jvmti, &capabilities)
        || (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks)
        || (*jvmti)->SetHeapSamplingInterval(jvmti, 64 << 10)
        || (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

JNIEXPORT jlong JNICALL Java_AllocationAmountsTest_agentSamples(JNIEnv* env, jclass test) {
    (void) env, (void) test;
    return samples;
}
