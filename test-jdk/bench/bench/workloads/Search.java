package bench.workloads;

import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.SearcherManager;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;

/** A Lucene index in memory. Each operation replaces a document and runs a query. */
final class Search implements Workload {
    private static final int DOCUMENTS = 2000;
    private static final int WORDS_PER_DOCUMENT = 40;
    private static final int VOCABULARY = 5000;
    private static final int OPERATIONS_PER_REFRESH = 500;

    private final IndexWriter writer;
    private final SearcherManager searchers;

    Search() throws IOException {
        // Merges in the background fall behind and catch up, which swings the throughput by a third.
        IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer());
        config.setMergeScheduler(new SerialMergeScheduler()).setMaxFullFlushMergeWaitMillis(0);
        writer = new IndexWriter(new ByteBuffersDirectory(), config);
        searchers = new SearcherManager(writer, null);
    }

    @Override
    public int threads() {
        return 4;
    }

    @Override
    public void work(Runnable done) throws IOException {
        for (long operation = 1; ; operation++) {
            replace(Integer.toString(ThreadLocalRandom.current().nextInt(DOCUMENTS)));
            if (operation % OPERATIONS_PER_REFRESH == 0) {
                searchers.maybeRefreshBlocking();
            }
            IndexSearcher searcher = searchers.acquire();
            try {
                searcher.search(new TermQuery(new Term("text", word())), 10);
            } finally {
                searchers.release(searcher);
            }
            done.run();
        }
    }

    private void replace(String id) throws IOException {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < WORDS_PER_DOCUMENT; i++) {
            text.append(word()).append(' ');
        }
        Document document = new Document();
        document.add(new StringField("id", id, Field.Store.YES));
        document.add(new TextField("text", text.toString(), Field.Store.NO));
        writer.updateDocument(new Term("id", id), document);
    }

    /** A few words are common, and most are rare. */
    private static String word() {
        return "w" + (int) Math.pow(VOCABULARY, ThreadLocalRandom.current().nextDouble());
    }
}
