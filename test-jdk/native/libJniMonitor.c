/* Enters and exits a monitor through JNI, for MonitorKindsTest. */

#include <jni.h>

JNIEXPORT void JNICALL Java_MonitorKindsTest_runLocked(JNIEnv* env, jclass test, jobject lock, jobject action) {
  jmethodID run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, action), "run", "()V");
  (void)test;
  (*env)->MonitorEnter(env, lock);
  (*env)->CallVoidMethod(env, action, run);
  (*env)->MonitorExit(env, lock);
}

JNIEXPORT void JNICALL Java_MonitorKindsTest_runSynchronized(JNIEnv* env, jclass test, jobject action) {
  (void)test;
  (*env)->CallVoidMethod(env, action, (*env)->GetMethodID(env, (*env)->GetObjectClass(env, action), "run", "()V"));
}
