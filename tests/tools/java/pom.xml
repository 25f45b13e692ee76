<?xml version="1.0" encoding="UTF-8"?>
<!-- What the generated Java SDKs need, and the compiler for a Kotlin program on them. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ironbridge</groupId>
  <artifactId>sdk-libraries</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>com.pulumi</groupId>
      <artifactId>pulumi</artifactId>
      <version>1.36.1</version>
    </dependency>
    <dependency>
      <groupId>com.google.code.findbugs</groupId>
      <artifactId>jsr305</artifactId>
      <version>3.0.2</version>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.kotlin</groupId>
      <artifactId>kotlin-compiler-embeddable</artifactId>
      <version>2.5.0</version>
    </dependency>
  </dependencies>
</project>
