<?xml version="1.0" encoding="UTF-8"?>
<!-- The package sun.evtracing as a jar, for any JDK from 17 on. It needs neither Rust nor a patched JDK. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>evtrace</groupId>
  <artifactId>evtracing</artifactId>
  <version>0.1.0</version>
  <description>Reads evtrace's traces, and controls its tracer from the traced program</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <build>
    <!-- Without module-info.java, whose name is that of the patched JDK's module. -->
    <sourceDirectory>sun</sourceDirectory>
    <directory>../build/maven</directory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
      </plugin>
    </plugins>
  </build>
</project>
