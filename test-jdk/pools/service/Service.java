package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.concurrent.CountDownLatch;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.descriptor.web.FilterDef;
import org.apache.tomcat.util.descriptor.web.FilterMap;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.support.AnnotationConfigWebApplicationContext;
import org.springframework.web.servlet.DispatcherServlet;

/** Tomcat with Spring, a filter and a transaction's proxy. A checkout waits for the one connection, which an export has. */
@Configuration
@EnableTransactionManagement
public class Service {
    private static final HikariDataSource SOURCE = new HikariDataSource();
    private static final CountDownLatch EXPORTING = new CountDownLatch(1);

    public static class Audit implements Filter {
        @Override
        public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            chain.doFilter(request, response);
        }
    }

    public static class Orders {
        public String count() {
            return new JdbcTemplate(SOURCE).queryForObject("select 7", String.class);
        }

        @Transactional
        public String scan() throws InterruptedException {
            EXPORTING.countDown();
            while (SOURCE.getHikariPoolMXBean().getThreadsAwaitingConnection() == 0) {
                Thread.sleep(10);
            }
            Thread.sleep(500);
            return count();
        }
    }

    @RestController
    public static class Endpoints {
        private final Orders orders;

        Endpoints(Orders orders) {
            this.orders = orders;
        }

        @GetMapping("/checkout")
        public String checkout() {
            return orders.count();
        }

        @GetMapping("/export")
        public String export() throws InterruptedException {
            return orders.scan();
        }
    }

    @Bean
    Orders orders() {
        return new Orders();
    }

    @Bean
    TransactionManager transactions() {
        return new DataSourceTransactionManager(SOURCE);
    }

    public static void main(String[] args) throws Exception {
        SOURCE.setJdbcUrl("jdbc:h2:mem:shop");
        SOURCE.setMaximumPoolSize(1);
        SOURCE.getConnection().close();
        int port = serve();
        Thread export = new Thread(() -> get(port, "export"));
        export.start();
        EXPORTING.await();
        get(port, "checkout");
        export.join();
        System.exit(0);
    }

    private static int serve() throws Exception {
        AnnotationConfigWebApplicationContext beans = new AnnotationConfigWebApplicationContext();
        beans.register(Service.class);
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "spring", new DispatcherServlet(beans)).addMapping("/");
        FilterDef filter = new FilterDef();
        filter.setFilterName("audit");
        filter.setFilter(new Audit());
        context.addFilterDef(filter);
        FilterMap everywhere = new FilterMap();
        everywhere.setFilterName("audit");
        everywhere.addURLPattern("/*");
        context.addFilterMap(everywhere);
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }

    private static void get(int port, String path) {
        try (InputStream answer = URI.create("http://127.0.0.1:" + port + "/" + path).toURL().openStream()) {
            answer.transferTo(System.out);
        } catch (IOException e) {
            e.printStackTrace();
            System.exit(1);
        }
    }
}
