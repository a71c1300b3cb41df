package bench.workloads;

import java.net.URI;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A Spring Boot service that starts, answers one request, and ends. */
@SpringBootConfiguration
@EnableAutoConfiguration
@RestController
public class BootService {
    public BootService() {}

    @GetMapping("/")
    public String greet() {
        return "Hello";
    }

    public static void main(String[] args) throws Exception {
        try (ConfigurableApplicationContext service =
                SpringApplication.run(BootService.class, "--server.address=127.0.0.1", "--server.port=0")) {
            String port = service.getEnvironment().getProperty("local.server.port");
            URI.create("http://127.0.0.1:" + port + "/").toURL().openStream().close();
        }
    }
}
